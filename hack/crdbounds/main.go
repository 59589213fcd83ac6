// Command crdbounds gives every int32 in the generated CRDs the bounds of that type, unless it has its own.
//
// An API server does not check the format. It would store a larger number, and that one object would then fail every list
// and watch of its kind in a client that has our types, the hub among them.
package main

import (
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"

	"sigs.k8s.io/yaml"
)

//go:generate go run . ../../artifacts/crds

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: crdbounds FOLDER")
	}
	files, err := filepath.Glob(filepath.Join(os.Args[1], "*.yaml"))
	if err != nil {
		log.Fatal(err)
	}
	for _, file := range files {
		if err := rewrite(file); err != nil {
			log.Fatal(err)
		}
	}
}

func rewrite(file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var crd any
	if err := yaml.Unmarshal(text, &crd); err != nil {
		return fmt.Errorf("reading %s: %w", file, err)
	}
	addBounds(crd)
	if text, err = yaml.Marshal(crd); err != nil {
		return fmt.Errorf("writing %s: %w", file, err)
	}
	return os.WriteFile(file, append([]byte("---\n"), text...), 0o644)
}

// addBounds takes any part of a YAML document.
func addBounds(node any) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			addBounds(item)
		}
	case map[string]any:
		for _, value := range node {
			addBounds(value)
		}
		if node["type"] != "integer" || node["format"] != "int32" {
			return
		}
		if node["minimum"] == nil {
			node["minimum"] = math.MinInt32
		}
		if node["maximum"] == nil {
			node["maximum"] = math.MaxInt32
		}
	}
}
