package model

import (
	"errors"
	"fmt"
	"net/mail"
	"slices"
)

// MaxEmails limits the email addresses of an account.
const MaxEmails = 20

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

// normalizeEmails returns the distinct addresses in lower case, in their order. The error is [Problems].
func normalizeEmails(input []string) (emails []string, _ error) {
	var problems Problems
	for i, email := range input {
		if err := CleanAccountEmail(&email); err != nil {
			problems.Add(ItemPath("emails", i), err)
		} else if !slices.Contains(emails, email) {
			emails = append(emails, email)
		}
		if len(emails) > MaxEmails {
			return nil, Invalid("emails", fmt.Sprintf("at most %d addresses are allowed", MaxEmails))
		}
		if problems.Full() {
			break
		}
	}
	return emails, problems.Err()
}
