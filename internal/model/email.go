package model

import (
	"errors"
	"net/mail"
)

// CleanEmail reduces "Ann <Ann@example.com>" to the address, in lower case.
func CleanEmail(email *string) error {
	if err := CleanText(email, 254); err != nil {
		return err
	}
	address, err := mail.ParseAddress(*email)
	if err != nil {
		return errors.New("must be an email address, such as name@example.com")
	}
	*email = Fold(address.Address)
	return nil
}

// CleanAccountEmail is like [CleanEmail], but also rejects an address that is valid only with the quotes
// that cleaning removes, since an export of it could not be applied.
func CleanAccountEmail(email *string) error {
	if err := CleanEmail(email); err != nil {
		return err
	}
	return CleanEmail(email)
}
