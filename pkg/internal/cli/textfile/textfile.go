// Package textfile reads users' text files, however their editor saved them.
package textfile

import (
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns UTF-8 with no byte order mark and plain line ends. The path "-" is stdin.
func Read(path string, stdin io.Reader) (text []byte, err error) {
	if path == "-" {
		text, err = io.ReadAll(stdin)
	} else {
		text, err = os.ReadFile(path)
	}
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), text)
	}
	// Files that were joined have a mark in the middle too.
	return []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.ReplaceAll(string(text), "\ufeff", ""))), err
}
