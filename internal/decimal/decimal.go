// Package decimal rounds the numbers that people read, in results and on the axes of pictures.
package decimal

import "math"

// Round rounds to a number of decimal places, with halves away from zero.
func Round(x float64, places int) float64 {
	scale := math.Pow10(places)
	return math.Round(x*scale) / scale
}

// Step rounds a positive distance between ticks up to 1, 2 or 5 times a power of ten.
func Step(rough float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{1, 2, 5} {
		if rough <= factor*power {
			return factor * power
		}
	}
	return 10 * power
}
