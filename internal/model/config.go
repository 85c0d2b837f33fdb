package model

// Config is the content of a config file. A nil section is one that the file
// does not have, which pruning leaves alone.
type Config struct {
	Settings SettingsChange  `json:"settings,omitzero"`
	Plans    []Plan          `json:"plans,omitzero"`
	Accounts []AccountChange `json:"accounts,omitzero"`
}

// ListItem is a plan, an account or a key: an item of a list that may be any length.
type ListItem interface {
	// checkAlone checks what needs no stored state, and returns the item's name.
	checkAlone() (name string, _ error)
}

// ListChecker checks the items of one list as they are read. Its zero value is ready.
type ListChecker struct {
	names uniqueNames
}

// Check normalizes the list's next item, and checks it as far as is possible without
// the stored state. The error is [Problems].
func (c *ListChecker) Check(item ListItem) error {
	if c.names == nil {
		c.names = uniqueNames{}
	}
	var problems Problems
	name, err := item.checkAlone()
	problems.Add("", err)
	problems.Add("name", c.names.add(name))
	return problems.Err()
}

func (p *Plan) checkAlone() (string, error) {
	err := p.Normalize()
	return p.Name, err
}

func (c *AccountChange) checkAlone() (string, error) {
	var problems Problems
	problems.Add("name", CleanName(&c.Name))
	return c.Name, problems.Err()
}

func (c *KeyChange) checkAlone() (string, error) {
	if c.Name == "" && c.ImportedHash() != (Hash{}) { // a stored key is known by its secret too
		return "", nil
	}
	var problems Problems
	problems.Add("name", CleanName(&c.Name))
	return c.Name, problems.Err()
}
