package web

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"softsensor/sensor/admin"
	"softsensor/sensor/lab"
	"softsensor/sensor/notation/timestamp"
	"softsensor/sensor/table"
)

const maxFileName = 255

// uploaded is a receipt or, for a preview, the plan or the question that must first be answered.
type uploaded struct {
	receipt
	Plan *planView `json:"plan,omitempty"`
	// Account says how the file was read.
	Account  string    `json:"account,omitempty"`
	Question *question `json:"question,omitempty"`
}

// question offers the values of a query parameter. Chosen is the one in force, if any is.
type question struct {
	Setting table.Question `json:"setting"`
	Choices []choice       `json:"choices"`
	Chosen  string         `json:"chosen,omitempty"`
}

type choice struct {
	Value string `json:"value"`
	Text  string `json:"text"`
}

var dateOrders = map[timestamp.Order]string{
	timestamp.DMY: "Day first: 01/02 is 1 February", timestamp.MDY: "Month first: 01/02 is 2 January", timestamp.YMD: "Year first",
}

func questionOf(setting table.Question, values []string, chosen string) *question {
	q := &question{Setting: setting, Chosen: chosen}
	for _, value := range values {
		q.Choices = append(q.Choices, choice{value, value})
		if setting == table.DateOrderQuestion {
			q.Choices[len(q.Choices)-1].Text = dateOrders[timestamp.Order(value)]
		}
	}
	if setting == table.SheetQuestion {
		q.Choices = append(q.Choices, choice{table.AllSheets, "All sheets"})
	}
	return q
}

// uploadLabs takes the file as the request's body.
func (d labDesk) uploadLabs(r *http.Request) (uploaded, error) {
	query, asked := r.URL.Query(), request(r)
	asked.DryRun, asked.Replace = query.Get("preview") == "true", query.Get("replace") == "true"
	var err error
	if asked.Stake, err = strconv.ParseInt(cmp.Or(query.Get("stake"), "0"), 10, 64); err != nil {
		return uploaded{}, admin.Refusef("stake must be the number that the preview's plan gave")
	}
	file := admin.Upload{Name: cmp.Or(query.Get("name"), "upload"), Choose: func(settings *table.Settings) {
		settings.Sheet = cmp.Or(query.Get(string(table.SheetQuestion)), settings.Sheet)
		settings.DateOrder = cmp.Or(timestamp.Order(query.Get(string(table.DateOrderQuestion))), settings.DateOrder)
	}}
	if !utf8.ValidString(file.Name) || utf8.RuneCountInString(file.Name) > maxFileName || strings.ContainsFunc(file.Name, unicode.IsControl) {
		return uploaded{}, admin.Refusef("the file's name must be one line of at most %d characters", maxFileName)
	}
	if order := timestamp.Order(query.Get(string(table.DateOrderQuestion))); order != "" && dateOrders[order] == "" {
		return uploaded{}, admin.Refusef("date_order must be dmy, mdy or ymd")
	}
	if err := d.uploads.Acquire(r.Context(), 1); err != nil {
		return uploaded{}, err
	}
	defer d.uploads.Release(1)
	if file.Content, err = io.ReadAll(r.Body); err != nil {
		return uploaded{}, admin.Refusef("the file did not arrive whole: %w", err)
	}

	done, summary, err := d.admin.Edits.Upload(r.Context(), file, asked)
	if err == nil && asked.DryRun && !asked.Replace && done.NeedsReplace() {
		asked.Replace = true // to show what confirming it would do
		done, summary, err = d.admin.Edits.Upload(r.Context(), file, asked)
	}
	if open, ok := errors.AsType[*table.OpenQuestion](err); ok && asked.DryRun {
		answer := uploaded{Question: questionOf(open.Setting, open.Choices, "")}
		answer.Message = map[table.Question]string{
			table.SheetQuestion:     "Choose the sheet that holds the results.",
			table.DateOrderQuestion: "The dates can be read in more than one way. Choose their order.",
		}[open.Setting]
		return answer, nil
	}
	if errors.Is(err, admin.ErrNeedsReplace) {
		err = admin.Refusef("%w: check the file again, or to confirm it send replace=true", err)
	}
	if err != nil {
		return uploaded{}, err
	}
	answer := uploaded{receipt: receiptOf(file.Name+": ", done, d.plant.Location), Plan: viewPlan(done.Labs, d.plant.Location), Account: summary.String()}
	if asked.DryRun {
		answer.receipt = receipt{Message: previewMessage(done.Labs, answer.Plan)}
	}
	if read := summary.Files; len(read) == 1 && len(read[0].OtherSheets) > 0 {
		answer.Question = questionOf(table.SheetQuestion, append([]string{read[0].Sheet}, read[0].OtherSheets...), read[0].Sheet)
	}
	return answer, nil
}

func previewMessage(plan lab.Plan, view *planView) string {
	switch {
	case plan.Err() != nil:
		return "This file cannot be stored until its refused rows are mended: " + counts(plan) + "."
	case view.Changes == 0:
		return "This file would change nothing: " + counts(plan) + "."
	}
	return "Nothing is stored yet. The plan: " + counts(plan) + "."
}
