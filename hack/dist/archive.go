package main

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// entry is a file, a symbolic link, or with a name that ends in a slash a folder. Root owns all of them.
type entry struct {
	name       string
	data       []byte
	executable bool
	link       string
}

// format writes entries in the order given, all with one time.
type format func(io.Writer, time.Time, []entry) error

func writeTar(w io.Writer, modified time.Time, entries []entry) error {
	archive := tar.NewWriter(w)
	for _, e := range entries {
		header := &tar.Header{Typeflag: tar.TypeReg, Name: e.name, Size: int64(len(e.data)), Mode: 0o644, ModTime: modified}
		switch {
		case e.link != "":
			header.Typeflag, header.Linkname, header.Mode = tar.TypeSymlink, e.link, 0o777
		case strings.HasSuffix(e.name, "/"):
			header.Typeflag, header.Mode = tar.TypeDir, 0o755
		case e.executable:
			header.Mode = 0o755
		}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(e.data); err != nil {
			return err
		}
	}
	return archive.Close()
}

func writeTarGz(w io.Writer, modified time.Time, entries []entry) error {
	compressed := gzip.NewWriter(w)
	return errors.Join(writeTar(compressed, modified, entries), compressed.Close())
}

func (r release) pack(name string, write format, entries []entry) error {
	file, err := os.Create(filepath.Join(r.scratch, name))
	if err != nil {
		return err
	}
	return errors.Join(write(file, r.time, entries), file.Close())
}

// readTree returns the files below dir in the order of their names, less hidden ones such as editors leave.
func readTree(dir, prefix string) (entries []entry, err error) {
	tree := os.DirFS(dir)
	err = fs.WalkDir(tree, ".", func(path string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() || strings.HasPrefix(file.Name(), ".") {
			return err
		}
		data, err := fs.ReadFile(tree, path)
		entries = append(entries, entry{name: prefix + path, data: data})
		return err
	})
	return entries, err
}
