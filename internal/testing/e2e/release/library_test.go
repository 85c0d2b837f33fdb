package release_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
)

func TestTheGoAPIIsCompatible(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		assertCompatible(t, r, libraryBreaks(loadLibrary(t, r.source(t)), loadLibrary(t, root(t))))
	})
}

// loadLibrary returns the public packages under limiter/.
func loadLibrary(t *testing.T, folder string) (library []*types.Package) {
	t.Helper()
	config := &packages.Config{Context: t.Context(), Dir: folder, Mode: packages.NeedName | packages.NeedTypes}
	loaded, err := packages.Load(config, "./limiter/...")
	require.NoError(t, err)
	require.NotEmpty(t, loaded)
	for _, pkg := range loaded {
		require.Empty(t, pkg.Errors)
		if !isInternal(pkg.Types) {
			library = append(library, pkg.Types)
		}
	}
	return library
}

func isInternal(pkg *types.Package) bool {
	return pkg != nil && slices.Contains(strings.Split(pkg.Path(), "/"), "internal")
}

// internalSignature matches a change of a function whose signature has an internal
// type, such as Store.Apply. Only this module can call or implement one.
var internalSignature = regexp.MustCompile(`changed from func\(.*/internal/.* to func\(`)

func libraryBreaks(released, current []*types.Package) (breaks []string) {
	for _, before := range released {
		i := slices.IndexFunc(current, func(pkg *types.Package) bool { return pkg.Path() == before.Path() })
		if i < 0 {
			breaks = append(breaks, before.Path()+": removed")
			continue
		}
		for _, message := range slices.Concat(incompatibleChanges(before, current[i]), aliasBreaks(before, current[i])) {
			if !internalSignature.MatchString(message) {
				breaks = append(breaks, before.Path()+": "+message)
			}
		}
	}
	return breaks
}

func incompatibleChanges(before, after *types.Package) (messages []string) {
	for _, change := range apidiff.Changes(before, after).Changes {
		if !change.Compatible {
			messages = append(messages, change.Message)
		}
	}
	return messages
}

// aliasBreaks compares the internal types that a package exports under aliases.
// Apidiff compares only the names of another package's types, not their fields and methods.
func aliasBreaks(before, after *types.Package) (messages []string) {
	for _, name := range before.Scope().Names() {
		was, is := internalTypeBehind(before, name), internalTypeBehind(after, name)
		if was == nil || is == nil {
			continue
		}
		aboutType := regexp.MustCompile(`^(\(\*)?` + was.Name() + `\b`)
		for _, message := range incompatibleChanges(was.Pkg(), is.Pkg()) {
			if aboutType.MatchString(message) {
				messages = append(messages, name+" is an alias: "+message)
			}
		}
	}
	return messages
}

// internalTypeBehind returns the internal type for which an exported name is an alias, or nil.
func internalTypeBehind(pkg *types.Package, name string) *types.TypeName {
	alias, ok := pkg.Scope().Lookup(name).(*types.TypeName)
	if !ok || !alias.Exported() {
		return nil
	}
	if named, ok := types.Unalias(alias.Type()).(*types.Named); ok && isInternal(named.Obj().Pkg()) {
		return named.Obj()
	}
	return nil
}

func TestABreakOfTheGoAPIIsDetected(t *testing.T) {
	t.Parallel()
	const library = `
		package kernel
		type Op struct{ Verb int }
		type Span struct{ Start, End int }
		---
		package limiter
		import "example.com/internal/kernel"
		const MaxRules = 32
		type Window = kernel.Span
		type Rule struct{ Limit int64 }
		type Store interface{ Apply(*kernel.Op) error }
		func New(store Store) {}`
	for _, change := range []struct{ name, from, to, want string }{
		{"a removed field", "Limit int64", "Max int64", "Rule.Limit: removed"},
		{"another parameter", "New(store Store)", "New(store Store, size int)", "New: changed"},
		{"a lower limit", "= 32", "= 16", "MaxRules: value changed"},
		{"a field removed behind an alias", "Start, End", "Start", "Window is an alias: Span.End: removed"},
		{"a new field", "Limit int64", "Limit, Burst int64", ""},
		{"a renamed internal type", "Op", "Operation", ""},
		{"a renamed field of an internal type", "Verb", "Kind", ""},
	} {
		t.Run(change.name, func(t *testing.T) {
			changed := replace(t, library, change.from, change.to)
			assertDetected(t, change.want, libraryBreaks(typeCheck(t, library), typeCheck(t, changed)))
		})
	}
	assertDetected(t, "example.com/limiter: removed", libraryBreaks(typeCheck(t, library), nil))
}

// typeCheck takes an internal package and a public one, with "---" between them, and returns the public one.
func typeCheck(t *testing.T, source string) []*types.Package {
	t.Helper()
	check := func(path, source string, importer types.Importer) *types.Package {
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, path, source, 0)
		require.NoError(t, err)
		pkg, err := (&types.Config{Importer: importer}).Check(path, positions, []*ast.File{file}, nil)
		require.NoError(t, err)
		return pkg
	}
	internal, public, _ := strings.Cut(source, "---")
	kernel := check("example.com/internal/kernel", internal, nil)
	return []*types.Package{check("example.com/limiter", public, singleImport{kernel})}
}

type singleImport struct{ pkg *types.Package }

func (s singleImport) Import(string) (*types.Package, error) { return s.pkg, nil }
