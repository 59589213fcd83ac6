package main

import (
	"encoding/json"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

// `go install MODULE/cmd/...@VERSION` builds from a zip of the repository, and refuses or drops what is looked for here.
func TestModuleCanBeInstalledWithoutACheckout(t *testing.T) {
	var mod struct {
		Module           struct{ Path string }
		Replace, Exclude []json.RawMessage
	}
	check(t, json.Unmarshal([]byte(output(t, "go", "mod", "edit", "-json", "../../go.mod")), &mod))
	equal(t, "the module's path", mod.Module.Path, module)
	equal(t, "the number of replace and exclude directives", len(mod.Replace)+len(mod.Exclude), 0)

	portable, seen := regexp.MustCompile(`^[\w .+@~-]+$`), map[string]bool{}
	check(t, fs.WalkDir(os.DirFS("../.."), ".", func(path string, file fs.DirEntry, err error) error {
		switch folded := strings.ToLower(path); {
		case err != nil:
			return err
		case file.IsDir() && (path == ".git" || path == "bin" || path == "dist"):
			return fs.SkipDir
		case !portable.MatchString(file.Name()), seen[folded]:
			t.Errorf("%s has a name that not every system can hold", path)
		case file.Type()&fs.ModeSymlink != 0, strings.HasSuffix(path, "/go.mod"), file.Name() == "vendor":
			t.Errorf("%s would be missing from the module's zip", path)
		default:
			seen[folded] = true
		}
		return nil
	}))
}
