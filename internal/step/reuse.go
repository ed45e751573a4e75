package step

// Emptied returns s with no elements, for reuse in the next step. It keeps the
// memory, unless one busy step made it far larger than it now needs to be.
func Emptied[T any](s []T) []T {
	if cap(s) > 4096 && len(s) < cap(s)/16 {
		return nil
	}
	clear(s)
	return s[:0]
}
