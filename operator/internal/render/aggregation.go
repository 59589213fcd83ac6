package render

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	utilversion "k8s.io/apimachinery/pkg/util/version"

	"github.com/tideway-io/tideway/pkg/version"
)

// FrontProxyName is the common name of the certificate with which the API server vouches for its callers.
const FrontProxyName = "front-proxy-client"

func hasFlag(args []string, prefixes ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(arg, prefix) })
	})
}

// hasOwnFrontProxy says whether the user has set any of the front proxy's flags. They work only as a set, and some add to an
// earlier value where others replace it, so ours are never mixed with theirs.
func (p Plane) hasOwnFrontProxy() bool {
	return hasFlag(p.Spec.APIServer.ExtraArgs, "--requestheader-", "--proxy-client-")
}

// frontProxyFlags name files that the API server reloads when they change.
func (p Plane) frontProxyFlags() []string {
	if p.hasOwnFrontProxy() {
		return nil
	}
	return []string{
		"--proxy-client-cert-file=" + pkiDir + FrontProxyCert, "--proxy-client-key-file=" + pkiDir + FrontProxyKey,
		"--requestheader-client-ca-file=" + pkiDir + FrontProxyCA, "--requestheader-allowed-names=" + FrontProxyName,
		"--requestheader-username-headers=X-Remote-User", "--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
	}
}

// aggregationVariable sets the default of --aggregated-apis. A release that lacks the flag would not start with that, and ignores this.
var aggregationVariable = corev1.EnvVar{Name: "TIDEWAY_AGGREGATED_APIS", Value: "true"}

// allowsAggregation is false if the user's own flags may keep the aggregated APIs from working.
func (p Plane) allowsAggregation() bool {
	switch {
	case p.hasOwnFrontProxy():
		return false
	case hasFlag(p.Spec.APIServer.ExtraArgs, "--enable-aggregator-routing"):
		return false // it cannot follow an ExternalName Service
	case hasFlag(p.Spec.Hub.ExtraArgs, "--aggregated-apis", "--webhook-url"):
		return false
	}
	return true
}

// AggregatesAPIs is true if the hub is sure to serve the aggregated APIs. One of an earlier or unknown release may do so too.
func (p Plane) AggregatesAPIs() bool {
	hub, hubErr := utilversion.ParseSemantic(p.hubRelease())
	own, ownErr := utilversion.ParseSemantic(version.String())
	return p.allowsAggregation() && hubErr == nil && ownErr == nil && hub.AtLeast(own)
}

// hubRelease is the tag of the hub's image.
func (p Plane) hubRelease() string {
	if p.Spec.Hub.Image == "" {
		return p.Spec.Version
	}
	withoutDigest, _, _ := strings.Cut(path.Base(p.Spec.Hub.Image), "@")
	_, tag, _ := strings.Cut(withoutDigest, ":")
	return tag
}
