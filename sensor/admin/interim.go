package admin

import (
	"context"
	"fmt"

	"softsensor/sensor"
	"softsensor/sensor/lab"
)

// SubmitLabs serves the page until it calls Edits.
func (a *Admin) SubmitLabs(ctx context.Context, labs []sensor.Lab, origin string) (added int, err error) {
	for _, l := range labs {
		o, err := a.Edits.Enter(ctx, lab.Offer{Lab: l}, Request{Door: sensor.ByCommand, Origin: origin, Replace: true})
		if added += len(o.Labs.Revisions); err != nil {
			return added, err
		}
	}
	return added, nil
}

// UploadLabs serves the page until it calls Edits.
func (a *Admin) UploadLabs(ctx context.Context, name string, content []byte, origin string) (string, error) {
	o, summary, err := a.Edits.Upload(ctx, Upload{Name: name, Content: content}, Request{Door: sensor.ByPage, Origin: origin})
	return fmt.Sprintf("%s\n%d labs are new, and %d were stored already.", summary, o.Labs.Count(lab.New), o.Labs.Count(lab.Unchanged)), err
}
