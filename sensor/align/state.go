package align

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"io"
	"slices"

	"softsensor/sensor"
)

// stateFormat is the first byte of a stored Aligner. Format 1 is, little-endian:
// a stateHeader, a key for each input, their probes' memories, each
// imputer's parts, and the CRC-32 of all before it. Format 2 has the time of
// each input's last reading before the CRC.
const stateFormat = 2

type stateHeader struct {
	Format       uint8
	Step, Closed int64
	Plant        cadence
	Inputs       uint32
}

var errStateDamaged = errors.New("the stored state of the inputs is damaged")

// memoryKeys tells inputs apart by all that gives their memory its meaning.
func memoryKeys(s sensor.Settings) []uint64 {
	keys := make([]uint64, len(s.Inputs))
	for i, in := range s.Inputs {
		h := fnv.New64a()
		fmt.Fprintf(h, "%s\x00%s\x00%t", in.Name, in.Unit, in.ByException)
		keys[i] = h.Sum64()
	}
	return keys
}

// storedParts lists what follows the header, for writing and for reading.
func storedParts(keys []uint64, probes []probeMemory, imputers []imputer) []any {
	parts := []any{keys, probes}
	for g := range imputers {
		r := &imputers[g]
		parts = append(parts, r.inputs, &r.rows, r.moments)
	}
	return parts
}

// MarshalBinary returns the state as of the last closed frame. The readings of
// open frames are not in it: Add them again after UnmarshalBinary.
func (a *Aligner) MarshalBinary() ([]byte, error) {
	probes, changed := make([]probeMemory, len(a.probes)), make([]int64, len(a.probes))
	for i := range probes {
		probes[i], changed[i] = a.probes[i].probeMemory, a.probes[i].changedAt
	}
	out, err := binary.Append(nil, binary.LittleEndian, stateHeader{stateFormat, a.step, a.closed, a.plant, uint32(len(probes))})
	for _, part := range append(storedParts(memoryKeys(a.settings), probes, a.imputers), changed) {
		if err == nil {
			out, err = binary.Append(out, binary.LittleEndian, part)
		}
	}
	return binary.LittleEndian.AppendUint32(out, crc32.ChecksumIEEE(out)), err
}

// UnmarshalBinary replaces the state of an Aligner made by New, or fails
// and leaves it alone. Inputs are matched by name. One that is new or has
// another unit starts afresh, as they all do under another step.
func (a *Aligner) UnmarshalBinary(data []byte) error {
	size := len(data) - crc32.Size
	if size < 1 || crc32.ChecksumIEEE(data[:size]) != binary.LittleEndian.Uint32(data[size:]) {
		return errStateDamaged
	}
	if data[0] > stateFormat {
		return fmt.Errorf("the stored state of the inputs has format %d, and this release reads format %d: install the newer release", data[0], stateFormat)
	}
	in := bytes.NewReader(data[:size])
	var header stateHeader
	if binary.Read(in, binary.LittleEndian, &header) != nil || int64(header.Inputs) > int64(size/binary.Size(probeMemory{})) ||
		header.Closed != noStamp && (header.Closed < 0 || header.Closed-a.step > endOfStamps) {
		return errStateDamaged
	}
	restored := New(a.settings)
	if header.Closed != noStamp {
		restored.closed = header.Closed / a.step * a.step
		restored.passed = restored.closed
	}
	if header.Step == a.step {
		restored.plant = header.Plant
		if err := restored.restoreInputs(in, header); err != nil {
			return err
		}
	}
	*a = *restored
	return nil
}

func (a *Aligner) restoreInputs(in io.Reader, header stateHeader) error {
	inputs := int(header.Inputs)
	oldKeys, probes, imputers := make([]uint64, inputs), make([]probeMemory, inputs), newImputers(inputs, a.step)
	parts, changed := storedParts(oldKeys, probes, imputers), make([]int64, inputs)
	if header.Format > 1 {
		parts = append(parts, changed)
	}
	for _, part := range parts {
		if binary.Read(in, binary.LittleEndian, part) != nil {
			return errStateDamaged
		}
	}
	keys := memoryKeys(a.settings)
	for i, key := range keys {
		if at := slices.Index(oldKeys, key); at >= 0 {
			if probes[at].State > sensor.Spike {
				return errStateDamaged
			}
			a.probes[i].probeMemory, a.probes[i].changedAt = probes[at], cmp.Or(changed[at], probes[at].HeardAt)
		}
	}
	// What a group has learnt holds only for the same inputs in the same order.
	for g, group := range a.imputers {
		for _, old := range imputers {
			if slices.Equal(keys[group.first:][:len(group.inputs)], oldKeys[old.first:][:len(old.inputs)]) {
				old.first = group.first
				a.imputers[g] = old
			}
		}
	}
	return nil
}
