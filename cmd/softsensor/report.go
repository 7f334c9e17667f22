package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"softsensor/config"
	"softsensor/sensor/admin"
)

func init() { register(newReportCommand) }

func newReportCommand() *cobra.Command {
	var name, out string
	cmd := withAdmin(&cobra.Command{
		Use:     "report",
		GroupID: groupOperate,
		Short:   "Write a month's report from what was published and measured",
		Long: `Report writes one printable HTML file: each limit with its figure and margin, the loads,
exceedances and their warnings, alarms, availability, accuracy and changes to labs.
The daily table also goes beside it, as NAME-daily.csv.`,
		Example: "  softsensor report --month 2027-01 --out january.html",
	}, admin.OpenExisting, func(cmd *cobra.Command, _ []string, _ *config.Config, a *admin.Admin) error {
		month, err := a.Past.Month(cmd.Context(), name)
		if errors.As(err, new(admin.Refusal)) {
			return usagef("--month: %v", err)
		} else if err != nil {
			return err
		}
		out = cmp.Or(out, month.FileName()+".html")
		if ending := strings.ToLower(filepath.Ext(out)); ending != ".html" && ending != ".htm" {
			return usagef("--out must name an .html file; the CSV is written beside it")
		}
		daily := strings.TrimSuffix(out, filepath.Ext(out)) + "-daily.csv"
		var page, table bytes.Buffer
		if err := cmp.Or(month.Write(&page, version()), month.WriteDays(&table)); err != nil {
			return err
		}
		if err := cmp.Or(os.WriteFile(out, page.Bytes(), 0o666), os.WriteFile(daily, table.Bytes(), 0o666)); err != nil {
			return fmt.Errorf("write the report: %w", err)
		}
		fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\nThe report is in %s, and its daily table in %s.\n", month.Name, month.Verdict().Text, out, daily)
		return nil
	})
	cmd.Flags().StringVar(&name, "month", "", "the `month`, such as 2027-01 (default: last month)")
	cmd.Flags().StringVar(&out, "out", "", "the HTML `file` to write (default: PLANT-MONTH.html)")
	return cmd
}
