package step

import (
	"errors"
	"fmt"
	"strings"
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

// CheckProfileWrite says why a profile row cannot be written for an owner. The
// holder is who owns the row now, or empty if there is none. Keys that name
// their owners cannot clash, whoever is online.
func CheckProfileWrite(key, owner, holder string) error {
	switch {
	case owner == "":
		return errors.New("a profile row needs an owner: use SetOwned")
	case holder != "" && holder != owner:
		return fmt.Errorf("it is in the profile of %q: to give it away, delete it and write a row with the new owner's key", holder)
	case holder == "" && !strings.Contains(key, owner):
		return fmt.Errorf("a profile row's key must contain its owner's id, or users would share it: use a key such as %.300q", owner+"/"+key)
	}
	return nil
}
