package main

import (
	"errors"
	"io"
	"iter"
	"os"
	"slices"

	"softsensor/sensor/csvout"
	"softsensor/sensor/replay"
)

// backtestCSV is one file that a backtest can write.
type backtestCSV struct {
	flag, what string
	write      func(io.Writer, *replay.Backtest) error
}

var backtestCSVs = [...]backtestCSV{
	{"out", "every estimate", func(w io.Writer, b *replay.Backtest) error {
		return writeRows(csvout.NewEstimateWriter(w), b.Estimates())
	}},
	{"forecasts", "every forecast", func(w io.Writer, b *replay.Backtest) error {
		return writeRows(csvout.NewForecastWriter(w), b.Forecasts())
	}},
	{"outlook", "every outlook for a limit's period", func(w io.Writer, b *replay.Backtest) error {
		return writeRows(csvout.NewOutlookWriter(w), b.Outlooks())
	}},
	{"alarms", "every raise and clear of an alarm", func(w io.Writer, b *replay.Backtest) error {
		return writeRows(csvout.NewAlarmWriter(w), slices.Values(b.Alarms))
	}},
}

func (c backtestCSV) save(path string, b *replay.Backtest) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(c.write(file, b), file.Close())
}

type rowWriter[T any] interface {
	Write(T)
	Flush() error
}

func writeRows[T any](w rowWriter[T], rows iter.Seq[T]) error {
	for row := range rows {
		w.Write(row)
	}
	return w.Flush()
}
