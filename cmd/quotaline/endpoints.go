package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/quotaline/quotaline/internal/cli/openapi"
	"github.com/quotaline/quotaline/internal/cli/remote"
	"github.com/quotaline/quotaline/internal/model"
)

type endpoints struct {
	Import importEndpoints `cmd:"" help:"Add the operations of an OpenAPI document to the setting 'endpoints', and print what changes."`
}

type importEndpoints struct {
	Server   connection `embed:""`
	File     string     `arg:"" help:"OpenAPI 3 or Swagger 2.0, as YAML or JSON; - for standard input."`
	BasePath string     `placeholder:"PATH" help:"The prefix of the paths as checks see them, or / for none. By default the document's."`
	Replace  bool       `help:"Remove the patterns that the document lacks."`
	DryRun   bool       `help:"Print what would change, and change nothing."`
}

func (i *importEndpoints) Validate() error {
	if strings.Contains(i.BasePath, "://") || strings.ContainsAny(i.BasePath, "?#*") {
		return fmt.Errorf("--base-path: must be a path such as /api/v1, not %q", i.BasePath)
	}
	return nil
}

func (i *importEndpoints) Run(ctx context.Context) error {
	found, err := i.read()
	printWarnings(found.Warnings)
	if err == nil {
		options := remote.ImportOptions{DryRun: i.DryRun, Replace: i.Replace}
		err = remote.Server(i.Server).ImportEndpoints(ctx, found.Patterns, options, os.Stdout)
	}
	if err != nil {
		return fmt.Errorf("cannot import %s:\n%w", i.File, err)
	}
	return nil
}

func (i *importEndpoints) read() (openapi.Endpoints, error) {
	options := openapi.Options{BasePath: i.BasePath}
	if i.File == "-" {
		return openapi.Read(os.Stdin, options)
	}
	file, err := os.Open(i.File)
	if err != nil {
		return openapi.Endpoints{}, err
	}
	defer file.Close()
	return openapi.Read(file, options)
}

func printWarnings(warnings []model.InputWarning) {
	for _, warning := range warnings[:min(len(warnings), model.MaxWarnings)] {
		fmt.Println("Warning:", warning)
	}
	if more := len(warnings) - model.MaxWarnings; more > 0 {
		fmt.Printf("Warning: and %s more\n", model.FormatAmount(int64(more)))
	}
}
