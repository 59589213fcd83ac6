// Package terminal makes text safe to print.
package terminal

import (
	"strings"
	"unicode"
)

// Plain keeps other people's text from steering the terminal or a table.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}
