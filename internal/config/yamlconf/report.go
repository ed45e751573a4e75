package yamlconf

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const maxProblems = 100

// Path leads from the root to a value. A step into a list is an index, or the
// "name" of one of its items.
type Path []string

// Key returns a longer path, leaving p as it was.
func (p Path) Key(steps ...string) Path { return slices.Concat(p, steps) }

// Index returns the path of a list's item.
func (p Path) Index(i int) Path { return p.Key(strconv.Itoa(i)) }

// Under reports whether p starts with the given steps, of which "*" matches any.
func (p Path) Under(steps ...string) bool {
	return len(p) >= len(steps) && slices.EqualFunc(p[:len(steps)], steps, func(step, want string) bool {
		return step == want || want == "*"
	})
}

var (
	indexStep = regexp.MustCompile(`^[0-9]+$`)
	wordStep  = regexp.MustCompile(`^[\w-]+$`)
)

func (p Path) String() string {
	var s strings.Builder
	for _, step := range p {
		switch {
		case indexStep.MatchString(step):
			s.WriteString("[" + step + "]")
		case wordStep.MatchString(step):
			s.WriteString("." + step)
		default:
			fmt.Fprintf(&s, "[%.80q]", step)
		}
	}
	return strings.TrimPrefix(s.String(), ".")
}

// Report collects problems, so that the user sees them all at once.
type Report struct {
	doc      *Doc
	problems []problem
	omitted  int
}

type problem struct {
	line     int
	path     Path
	message  string
	rejected bool // the value could not be read, so more about it would be noise
}

// NewReport returns an empty report. If d is nil, its problems have a path only.
func (d *Doc) NewReport() *Report { return &Report{doc: d} }

// Addf notes a problem with the value at path, which need not be in the file.
func (r *Report) Addf(path Path, format string, args ...any) {
	line := 0
	if r.doc != nil {
		n, _ := r.doc.find(path)
		line = n.line
	}
	if !r.rejected(path) {
		r.add(line, path, fmt.Sprintf(format, args...))
	}
}

func (r *Report) rejected(path Path) bool {
	return slices.ContainsFunc(r.problems, func(p problem) bool {
		return p.rejected && len(p.path) <= len(path) && slices.Equal(p.path, path[:len(p.path)])
	})
}

func (r *Report) add(line int, path Path, message string) {
	r.record(problem{line, path, message, false})
}

func (r *Report) reject(line int, path Path, message string) {
	r.record(problem{line, path, message, true})
}

func (r *Report) record(p problem) {
	if len(r.problems) == maxProblems {
		r.omitted++
		return
	}
	r.problems = append(r.problems, p)
}

// Err returns the problems in file order, one to a line, or nil.
func (r *Report) Err() error {
	slices.SortStableFunc(r.problems, func(a, b problem) int { return cmp.Compare(a.line, b.line) })
	var errs []error
	for _, p := range r.problems {
		text := p.message
		if len(p.path) > 0 {
			text = p.path.String() + ": " + text
		}
		if r.doc != nil {
			text = fmt.Sprintf("%s:%d: %s", r.doc.file, p.line, text)
		}
		errs = append(errs, errors.New(text))
	}
	if r.omitted > 0 {
		errs = append(errs, fmt.Errorf("and more problems after these %d", maxProblems))
	}
	return errors.Join(errs...)
}
