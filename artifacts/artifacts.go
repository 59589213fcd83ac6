// Package artifacts embeds the manifests that Tideway's programs install.
package artifacts

import "embed"

// API holds the CRDs, under crds/, and the admission policies, under admission/.
//
//go:embed crds admission
var API embed.FS
