// Package reach lets a command ask the hub and its members: it chooses them, finds the way to each, and calls them in
// parallel.
package reach

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
)

// HubName stands for the hub among clusters. It is the word that karmadactl prints, and cannot be a member's name.
const HubName = "Karmada"

// Site is the hub or one member.
type Site struct {
	Name string
	// RESTClientGetter is nil if there is no way to call the site, and Err then says why.
	genericclioptions.RESTClientGetter
	Err error
	// Proxied is true for a member that is called through the hub, with the caller's own rights.
	Proxied bool
}

// NewSite reaches a member with a config. Commands take their namespace from the hub's kubeconfig.
func NewSite(name string, config *rest.Config, hub genericclioptions.RESTClientGetter) Site {
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return Site{Name: name, Err: err}
	}
	cached := memory.NewMemCacheClient(server)
	mapper := restmapper.NewShortcutExpander(restmapper.NewDeferredDiscoveryRESTMapper(cached), cached, nil)
	return Site{Name: name, RESTClientGetter: &clients{hub.ToRawKubeConfigLoader(), config, cached, mapper}}
}

// Ping returns nil if the site answers and accepts its credentials.
func (s Site) Ping(ctx context.Context) error {
	if s.Err != nil {
		return s.Err
	}
	server, err := s.ToDiscoveryClient()
	if err != nil {
		return err
	}
	err = server.RESTClient().Get().AbsPath("/version").MaxRetries(0).Do(ctx).Error()
	var transport *url.Error
	switch {
	case s.Proxied && errors.As(err, &transport):
		return fmt.Errorf("the hub cannot be reached from here: %w", transport.Err)
	case s.Proxied && apierrors.IsUnauthorized(err):
		return errors.New("the hub refuses your credentials")
	case apierrors.IsNotFound(err):
		return errors.New(err.Error()) // it is the cluster that is missing, and not an object that was asked for
	case errors.As(err, &transport):
		return fmt.Errorf("cannot be reached from here: %w", transport.Err)
	case apierrors.IsUnauthorized(err):
		return errors.New("refuses the credentials; 'tidectl join' renews those on the hub")
	}
	return err
}

type clients struct {
	hub       clientcmd.ClientConfig
	config    *rest.Config
	discovery discovery.CachedDiscoveryInterface
	mapper    meta.RESTMapper
}

func (c *clients) ToRESTConfig() (*rest.Config, error)    { return rest.CopyConfig(c.config), nil }
func (c *clients) ToRESTMapper() (meta.RESTMapper, error) { return c.mapper, nil }

func (c *clients) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return c.discovery, nil
}

func (c *clients) ToRawKubeConfigLoader() clientcmd.ClientConfig { return loader{c.hub, c} }

type hubLoader = clientcmd.ClientConfig

// loader has the hub's namespace and the member's address.
type loader struct {
	hubLoader
	member *clients
}

func (l loader) ClientConfig() (*rest.Config, error) { return l.member.ToRESTConfig() }
