package main

import (
	"context"
	"fmt"
	"regexp"
	"strconv"

	"cellar/cmd/internal/child"
)

func sysbench(ctx context.Context, o *options, s *server, script, command string) (string, error) {
	arguments := []string{
		"oltp_" + script, "--db-driver=mysql", "--mysql-host=127.0.0.1", fmt.Sprint("--mysql-port=", s.address.Port),
		"--mysql-user=root", "--mysql-password=" + s.password, "--mysql-db=" + databaseName,
		fmt.Sprint("--table-size=", o.Rows), fmt.Sprint("--threads=", o.Connections), fmt.Sprint("--time=", o.Seconds),
	}
	for _, option := range o.SysbenchOption {
		arguments = append(arguments, "--"+option)
	}
	return child.Run(ctx, o.Sysbench, append(arguments, command)...)
}

// summary is what sysbench reports of a run.
type summary struct {
	transactions, perSecond float64
	// retries counts the deadlocks and lock timeouts after which sysbench began a transaction again,
	// and its reconnections. Any other error ends the run.
	retries float64
}

var summaryPattern = regexp.MustCompile(`(?s)transactions:\s+(\d+)\s+\(([\d.]+) per sec.*ignored errors:\s+(\d+).*reconnects:\s+(\d+)`)

func parseSummary(output string) (summary, error) {
	match := summaryPattern.FindStringSubmatch(output)
	if match == nil || match[1] == "0" {
		return summary{}, fmt.Errorf("sysbench reports no transactions%s", child.LastLines(output))
	}
	var numbers [4]float64
	for i := range numbers {
		var err error
		if numbers[i], err = strconv.ParseFloat(match[i+1], 64); err != nil {
			return summary{}, err
		}
	}
	return summary{transactions: numbers[0], perSecond: numbers[1], retries: numbers[2] + numbers[3]}, nil
}
