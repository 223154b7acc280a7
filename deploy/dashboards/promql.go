package main

import (
	"fmt"
	"strings"
)

// These are periods that Grafana fills in.
const (
	// eachStep is one scrape longer than a step, so that nothing falls between two.
	eachStep    = "$__rate_interval"
	wholePeriod = "$__range"
)

// total is how much a counter grew in the period on show.
func total(counter string) string {
	return fmt.Sprintf("round(sum(increase(%s[%s]))) or vector(0)", counter, wholePeriod)
}

// perStep is how much a counter grew in each step of a graph, for those groups in which it did.
func perStep(counter, by string) string {
	return fmt.Sprintf("sum by (%s) (rate(%s[%s])) * $__interval_ms / 1000 > 0", by, counter, eachStep)
}

// quantile returns a query for a quantile of a histogram. Its "> 0" drops the NaN that an idle
// group gives.
func quantile(q float64, buckets, period string, by ...string) string {
	labels := strings.Join(append([]string{"le"}, by...), ", ")
	return fmt.Sprintf("histogram_quantile(%v, sum by (%s) (rate(%s[%s]))) > 0", q, labels, buckets, period)
}
