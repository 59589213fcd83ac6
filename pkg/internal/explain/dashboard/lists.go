package dashboard

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
)

type page[T any] struct {
	Items []T `json:"items"`
	// Number counts from 1, and First is the index of its first item among the Total.
	Number int `json:"number"`
	First  int `json:"first"`
	Total  int `json:"total"`
}

// pageOf returns the nearest page to the one asked for.
func pageOf[T any](all []T, query url.Values, size int) *page[T] {
	number, _ := strconv.Atoi(query.Get("page")) // what is no number is the first
	number = max(1, min(number, (len(all)+size-1)/size))
	first := (number - 1) * size
	return &page[T]{append([]T{}, all[first:min(first+size, len(all))]...), number, first, len(all)}
}

// search is words in lower case, all of which must occur.
type search []string

func (s search) finds(texts func() []string) bool {
	if len(s) == 0 {
		return true
	}
	text := strings.ToLower(strings.Join(texts(), " "))
	return !slices.ContainsFunc(s, func(word string) bool { return !strings.Contains(text, word) })
}

func keep[T any](all []T, wanted func(T) bool) (kept []T) {
	for _, item := range all {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
