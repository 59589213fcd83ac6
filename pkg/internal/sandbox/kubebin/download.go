package kubebin

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

const releases = "https://dl.k8s.io/release"

func downloadRelease(ctx context.Context, dir string, progress io.Writer) error {
	if runtime.GOOS != "linux" {
		return errors.New("its servers are released for Linux only; install micromamba to get conda-forge's builds")
	}
	bin := filepath.Join(dir, "bin")
	if err := os.MkdirAll(bin, 0o755); err != nil {
		return err
	}
	for _, name := range append([]string{Kubectl}, servers...) {
		_, _ = fmt.Fprintf(progress, "Downloading %s %s, this once\n", name, Version)
		if err := download(ctx, fmt.Sprintf("%s/v%s/bin/linux/%s/%s", releases, Version, runtime.GOARCH, name), filepath.Join(bin, name)); err != nil {
			return err
		}
	}
	return nil
}

// download makes the file executable only once it matches the checksum that is published beside it.
func download(ctx context.Context, url, path string) error {
	var published strings.Builder
	if err := get(ctx, url+".sha256", &published); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	sum := sha256.New()
	if err := errors.Join(get(ctx, url, io.MultiWriter(file, sum)), file.Close()); err != nil {
		return err
	}
	if want, _, _ := strings.Cut(strings.TrimSpace(published.String()), " "); want != hex.EncodeToString(sum.Sum(nil)) {
		return fmt.Errorf("%s does not match its published checksum", url)
	}
	return os.Chmod(path, 0o755)
}

func get(ctx context.Context, url string, into io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("getting %s: %s", url, response.Status)
	}
	_, err = io.Copy(into, response.Body)
	return err
}
