package api

import (
	"fmt"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// CheckPath refuses a decoded path that some server on the way could take for one outside its prefix. A member's URL may
// have a path, beside which other clusters are served.
func CheckPath(path string) error {
	for decoded := path; ; {
		for segment := range strings.FieldsFuncSeq(decoded, func(r rune) bool { return r == '/' || r == '\\' || r == ';' }) {
			if segment == ".." || segment == "." {
				return apierrors.NewBadRequest(fmt.Sprintf("the path must not have the segment %q", segment))
			}
		}
		again, err := url.PathUnescape(decoded)
		if err != nil || again == decoded {
			return nil // no server can decode it further
		}
		if len(path)-len(again) > longestEscapes {
			return apierrors.NewBadRequest("the path is escaped more than once")
		}
		decoded = again
	}
}

// longestEscapes bounds the work on a path that is escaped over and over.
const longestEscapes = 256
