package model

// Config is the content of a config file. A section that the file omits is nil, and is not pruned.
type Config struct {
	Settings SettingsChange  `json:"settings,omitzero"`
	Plans    []PlanInput     `json:"plans,omitzero"`
	Networks []NetworkInput  `json:"networks,omitzero" maxItems:"100000"`
	Accounts []AccountChange `json:"accounts,omitzero"`
}

// ListItem is a plan, an account or a key, which are the items whose lists have no length limit.
type ListItem interface {
	// validateStandalone runs the validation that needs no stored state, and returns the item's name.
	validateStandalone() (name string, _ error)
}

// ListChecker validates the items of one list as they are read. The zero value is ready to use.
type ListChecker struct {
	names uniqueNames
}

// Check validates the list's next item, as far as is possible without the stored
// state. The error is [Problems].
func (c *ListChecker) Check(item ListItem) error {
	if c.names == nil {
		c.names = uniqueNames{}
	}
	var problems Problems
	name, err := item.validateStandalone()
	problems.Add("", err)
	problems.Add("name", c.names.add(name))
	return problems.Err()
}

func (in *PlanInput) validateStandalone() (string, error) {
	plan, err := in.Resolve(AnyCurrency)
	return plan.Name, err
}

func (c *AccountChange) validateStandalone() (string, error) {
	var problems Problems
	problems.Add("name", CleanName(&c.Name))
	return c.Name, problems.Err()
}

func (c *KeyChange) validateStandalone() (string, error) {
	if c.Name == "" && c.ImportedHash() != (Hash{}) { // A stored key can also be identified by its secret.
		return "", nil
	}
	var problems Problems
	problems.Add("name", CleanName(&c.Name))
	return c.Name, problems.Err()
}
