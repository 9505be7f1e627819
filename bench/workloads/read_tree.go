// Looks at every entry below a directory, and reads each file.
package main

import (
	"log"
	"os"
	"path/filepath"
)

func visit(path string, status os.FileInfo, err error) error {
	if err == nil && status.Mode().IsRegular() {
		_, err = os.ReadFile(path)
	}
	return err
}

func main() {
	if err := filepath.Walk(os.Args[1], visit); err != nil {
		log.Fatal(err)
	}
}
