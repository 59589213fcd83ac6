// Package artifacts embeds the manifests that Tideway's programs install.
package artifacts

import "embed"

// API holds the CRDs, under crds/, and the admission policies, under admission/.
//
//go:embed crds admission
var API embed.FS

// Examples holds the manifests that the demo applies, under examples/.
//
//go:embed examples
var Examples embed.FS
