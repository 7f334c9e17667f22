package main_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// drivenSite has 60 days in which cod follows the input load, and not the input noise.
func drivenSite(t *testing.T) *site {
	s, random := newSite(t), rand.New(rand.NewPCG(1, 2))
	var rows strings.Builder
	rows.WriteString("time,load,noise,cod\n")
	for i := range 120 {
		load := 100 + 10*random.NormFloat64()
		fmt.Fprintf(&rows, "%s,%.2f,%.2f,%.2f\n", time.Date(2024, 3, 1, 12*i, 0, 0, 0, time.UTC).Format(time.RFC3339), load, 5+random.Float64(), load/2+random.Float64())
	}
	s.write("history.csv", rows.String())
	const common = "step: 12h\ntimezone: UTC\nstate_dir: state\nmodel: {method: pls}\ntargets: [{name: cod, limit: 58}]\n"
	s.write("plant.yaml", common+"inputs: [{name: load}, {name: noise}]\n")
	s.write("blind.yaml", common+"inputs: [{name: noise}]\n")
	return s
}

const drivenFiles = " --readings history.csv --labs history.csv"

func TestBacktestComparesTwoConfigsInEitherOrder(t *testing.T) {
	s := drivenSite(t)
	for _, configs := range []string{"-c plant.yaml -c blind.yaml", "-c blind.yaml -c plant.yaml"} {
		contains(t, s.run("backtest "+configs+drivenFiles), "both configs on the same", "plant.yaml is clearly better")
	}
	contains(t, s.run("backtest -c plant.yaml -c plant.yaml"+drivenFiles), "Neither is clearly better")
	contains(t, fails(s, 2, "backtest -c plant.yaml -c blind.yaml --out o.csv"+drivenFiles), "writes no files")
}

func TestBacktestWritesItsAlarms(t *testing.T) {
	s := drivenSite(t)
	s.run("backtest -c plant.yaml --alarms alarms.csv" + drivenFiles)
	contains(t, readFile(t, s.dir+"/alarms.csv"), "time,alarm,target,active,message\n", ",likely_exceedance,cod,true,", ",likely_exceedance,cod,false,", ",lab_exceeded,cod,true,")
}
