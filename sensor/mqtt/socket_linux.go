package mqtt

import (
	"net"
	"syscall"
)

// acknowledgeAtOnce turns off TCP's delayed acknowledgement, which the kernel
// soon turns on again. A stock Mosquitto holds back small packets until the
// last is acknowledged, so each window of messages would wait 40 ms.
func acknowledgeAtOnce(conn net.Conn) {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return
	}
	if raw, err := tcp.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_QUICKACK, 1) })
	}
}
