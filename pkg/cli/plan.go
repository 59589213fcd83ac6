package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tideway-io/tideway/pkg/internal/cli/textfile"
	"github.com/tideway-io/tideway/pkg/internal/explain/preview"
	"github.com/tideway-io/tideway/pkg/internal/kube/lookup"
	"github.com/tideway-io/tideway/pkg/internal/kube/manifests"
)

func newPlan() *cobra.Command {
	var s server
	var output format
	var files []string
	var serverSide bool
	var manager string
	cmd := &cobra.Command{
		Use:   "plan -f FILE",
		Short: "Show which members would gain, lose or change what, without applying anything",
		Long: `Show which members would gain, lose or change what if the files were applied to the hub. Nothing is stored, and no
member is called. It fails if the hub would refuse an object, or could not place or render one, so it can check a pull request.`,
		Example: "  tidectl plan -f policy.yaml -f web.yaml -n shop\n  helm template shop ./chart | tidectl plan -f - --server-side --field-manager helm -o json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			objects, err := readObjects(files, cmd.InOrStdin())
			if err != nil {
				return err
			}
			config, err := s.load()
			if err != nil {
				return err
			}
			request := preview.Request{Objects: objects, Namespace: s.namespace}
			if serverSide {
				request.FieldManager = manager
			}
			result, err := preview.Run(cmd.Context(), lookup.Interactive(config), request)
			if err == nil {
				err = output.print(cmd, result, result.Print)
			}
			if err == nil && result.Problems() > 0 {
				err = fmt.Errorf("%d of the objects would not reach their members; mend what the plan says of them", result.Problems())
			}
			return err
		},
	}
	s.addFlags(cmd, true)
	output.addFlag(cmd)
	flags := cmd.Flags()
	flags.StringArrayVarP(&files, "filename", "f", nil, "a manifest, a folder of them, or - for stdin; may be repeated")
	flags.BoolVar(&serverSide, "server-side", false, "merge as a forced server-side apply would, not as a plain apply")
	flags.StringVar(&manager, "field-manager", "kubectl", "who makes that server-side apply")
	return cmd
}

func readObjects(paths []string, stdin io.Reader) (objects []*unstructured.Unstructured, err error) {
	if len(paths) == 0 {
		return nil, errors.New("name the manifests with -f")
	}
	var files []string
	for _, path := range paths {
		entries, notFolder := os.ReadDir(path)
		if notFolder != nil {
			files = append(files, path)
		}
		for _, entry := range entries {
			if !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(entry.Name())) {
				files = append(files, filepath.Join(path, entry.Name()))
			}
		}
	}
	for _, file := range files {
		text, err := textfile.Read(file, stdin)
		if err != nil {
			return nil, err
		}
		if err := manifests.Each(text, func(object *unstructured.Unstructured) error { objects = append(objects, object); return nil }); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	if len(objects) == 0 {
		return nil, fmt.Errorf("there is no object in %s", strings.Join(paths, ", "))
	}
	return objects, nil
}
