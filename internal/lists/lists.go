// Package lists keeps the lists in results and records short, and free of repeats.
package lists

import "slices"

// First returns up to n values, never nil, and how many it left out.
func First[T any](values []T, n int) (first []T, omitted int) {
	n = min(n, len(values))
	return append([]T{}, values[:n]...), len(values) - n
}

// AppendCapped appends a value to a list, and drops the first values if there are then more than most.
func AppendCapped[T any](list []T, value T, most int) []T {
	list = append(list, value)
	return list[max(0, len(list)-most):]
}

// AppendOnce appends a value to a list, unless the list has it already.
func AppendOnce[T comparable](list []T, value T) []T {
	if slices.Contains(list, value) {
		return list
	}
	return append(list, value)
}
