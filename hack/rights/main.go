// Command rights writes the admission policy that checks the rights of a policy's author.
//
// Its template is expanded here, and not when a hub starts, because a program that runs text/template keeps every exported
// method that it links. That makes tideway almost half as large again.
package main

import (
	"bytes"
	_ "embed"
	"log"
	"os"
	"text/template"
)

//go:generate go run . ../../artifacts/admission/rights.yaml

//go:embed rights.yaml.tmpl
var source string

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: rights FILE")
	}
	functions := template.FuncMap{"next": func(i int) int { return i + 1 }}
	policy := template.Must(template.New("rights").Funcs(functions).Parse(source))
	text := bytes.NewBufferString("# Generated from hack/rights by make generate. Do not edit.\n")
	if err := policy.Execute(text, nil); err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(os.Args[1], text.Bytes(), 0o644); err != nil {
		log.Fatal(err)
	}
}
