package service

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"
)

// reader tries files as the user, so that groups and access lists count as they will for the service.
func reader(ctx context.Context, name string) (mayRead func(path string) bool, ok bool) {
	u, err := user.Lookup(name)
	if err != nil || os.Geteuid() != 0 {
		return nil, false
	}
	number := func(id string) uint32 {
		n, _ := strconv.ParseUint(id, 10, 32) // on Linux they are numbers
		return uint32(n)
	}
	as := &syscall.Credential{Uid: number(u.Uid), Gid: number(u.Gid)}
	groups, _ := u.GroupIds()
	for _, group := range groups {
		as.Groups = append(as.Groups, number(group))
	}
	return func(path string) bool {
		test := exec.CommandContext(ctx, "test", "-r", path)
		test.SysProcAttr = &syscall.SysProcAttr{Credential: as}
		_, refused := errors.AsType[*exec.ExitError](test.Run())
		return !refused
	}, true
}
