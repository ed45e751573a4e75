package runner

import (
	"slices"
	"strings"

	"github.com/gameserver/gameserver/internal/schema"
	"github.com/gameserver/gameserver/internal/step"
)

// droppedFields lists the saved fields that a new declaration lacks, with no
// migration to carry them over. Going back to an older program does that unawares.
func droppedFields(old, next *step.Declaration) (dropped []string) {
	for _, was := range old.Tables {
		i := slices.IndexFunc(next.Tables, func(t step.Table) bool { return t.Name == was.Name && t.Version == was.Version })
		if i < 0 || was.Keep == "" {
			continue
		}
		for _, field := range was.Schema {
			if !field.Transient && !slices.ContainsFunc(next.Tables[i].Schema, func(f schema.Field) bool { return strings.EqualFold(f.Name, field.Name) }) {
				dropped = append(dropped, was.Name+"."+field.Name)
			}
		}
	}
	return dropped
}
