package kubebin

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func TestOnlyAVerifiedDownloadCanRun(t *testing.T) {
	sum := fmt.Appendf(nil, "%x\n", sha256.Sum256([]byte("program")))
	server := httptest.NewServer(http.FileServerFS(fstest.MapFS{
		"good": {Data: []byte("program")}, "good.sha256": {Data: sum},
		"cut": {Data: []byte("prog")}, "cut.sha256": {Data: sum},
		"unsigned": {Data: []byte("program")},
	}))
	defer server.Close()
	for name, want := range map[string]string{"good": "<nil>", "cut": "does not match", "unsigned": "404"} {
		path := filepath.Join(t.TempDir(), name)
		err := download(t.Context(), server.URL+"/"+name, path)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
		if _, notRunnable := exec.LookPath(path); (notRunnable == nil) != (err == nil) {
			t.Errorf("%s: the download gave %v, but running it gives %v", name, err, notRunnable)
		}
	}
}
