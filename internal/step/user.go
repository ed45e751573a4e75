package step

import (
	"errors"
	"fmt"
	"unicode/utf8"
)

const maxUserBytes = 256

// CheckUser says why id cannot be a user id: any UTF-8 text of 1 to 256 bytes is one.
func CheckUser(id string) error {
	switch {
	case id == "":
		return errors.New("the user id is empty")
	case len(id) > maxUserBytes:
		return fmt.Errorf("the user id is %d bytes long; the limit is %d", len(id), maxUserBytes)
	case !utf8.ValidString(id):
		return errors.New("the user id is not valid UTF-8")
	}
	return nil
}
