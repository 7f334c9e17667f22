package sensor

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"hash/fnv"
)

// alignerFormat is the first byte of a stored Aligner. In format 1 there follow,
// little-endian: an alignerHeader, a storedProbe for each input, and the CRC-32
// of all before it.
const alignerFormat = 1

type alignerHeader struct {
	Format       uint8
	Step, Closed int64
	Plant        cadence
	Inputs       uint32
}

type storedProbe struct {
	Key    uint64
	Memory probeMemory
}

var errAlignerDamaged = errors.New("the stored state of the inputs is damaged")

// memoryKey tells inputs apart by all that gives their memory its meaning.
func (in Input) memoryKey() uint64 {
	h := fnv.New64a()
	_, _ = fmt.Fprintf(h, "%q%q%t", in.Name, in.Unit, in.ByException) // a hash never fails
	return h.Sum64()
}

// MarshalBinary returns the state as of the last closed frame. The readings of
// open frames are not in it: Add them again after UnmarshalBinary.
func (a *Aligner) MarshalBinary() ([]byte, error) {
	probes := make([]storedProbe, len(a.probes))
	for i, in := range a.settings.Inputs {
		probes[i] = storedProbe{in.memoryKey(), a.probes[i].probeMemory}
	}
	var out bytes.Buffer
	err := errors.Join(
		binary.Write(&out, binary.LittleEndian, alignerHeader{alignerFormat, a.step, a.closed, a.plant, uint32(len(probes))}),
		binary.Write(&out, binary.LittleEndian, probes),
	)
	return binary.LittleEndian.AppendUint32(out.Bytes(), crc32.ChecksumIEEE(out.Bytes())), err
}

// UnmarshalBinary replaces the state of an Aligner made by NewAligner, or fails
// and leaves it alone. Inputs are matched by name. One that is new or has
// another unit starts afresh, as they all do under another step.
func (a *Aligner) UnmarshalBinary(data []byte) error {
	size := len(data) - crc32.Size
	if size < 1 || crc32.ChecksumIEEE(data[:size]) != binary.LittleEndian.Uint32(data[size:]) {
		return errAlignerDamaged
	}
	if data[0] != alignerFormat {
		return fmt.Errorf("the stored state of the inputs has format %d, and this release reads format %d: install the newer release", data[0], alignerFormat)
	}
	in := bytes.NewReader(data[:size])
	var header alignerHeader
	if binary.Read(in, binary.LittleEndian, &header) != nil || int64(header.Inputs) > int64(size/binary.Size(storedProbe{})) {
		return errAlignerDamaged
	}
	probes := make([]storedProbe, header.Inputs)
	if binary.Read(in, binary.LittleEndian, probes) != nil {
		return errAlignerDamaged
	}
	restored := NewAligner(a.settings)
	if header.Closed != noStamp {
		if header.Closed < 0 || header.Closed-a.step > endOfStamps {
			return errAlignerDamaged
		}
		restored.closed = header.Closed / a.step * a.step
		restored.passed = restored.closed
	}
	if header.Step == a.step {
		restored.plant = header.Plant
		if err := restored.restoreProbes(probes); err != nil {
			return err
		}
	}
	*a = *restored
	return nil
}

func (a *Aligner) restoreProbes(stored []storedProbe) error {
	positions := make(map[uint64]int, len(stored))
	for at, p := range stored {
		if p.Memory.State > Spike {
			return errAlignerDamaged
		}
		positions[p.Key] = at
	}
	for i, in := range a.settings.Inputs {
		if at, ok := positions[in.memoryKey()]; ok {
			a.probes[i].probeMemory = stored[at].Memory
		}
	}
	return nil
}
