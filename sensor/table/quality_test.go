package table

import (
	"fmt"
	"testing"
)

func TestOPCQualityMayTurnGoodLate(t *testing.T) {
	for header, layout := range map[string]string{"time,flow,quality\n": "%d,%d,%d\n", "time,tag,value,quality\n": "%d,flow,%d,%d\n"} {
		content := []byte(header)
		for i := range int64(2 * headRows) {
			content = fmt.Appendf(content, layout, march.Unix()-1-i, 0, 24)
		}
		got, summary := readings(t, Settings{}, text(string(fmt.Appendf(content, layout, march.Unix(), 5, 192))))
		wantEqual(t, got, "Mar1T08:00=5\n")
		wantSaid(t, summary, "600 of bad quality")
	}
}
