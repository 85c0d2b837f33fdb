package catalog

import "github.com/quotaline/quotaline/internal/route"

// Endpoint returns the name under which a check's route, such as "POST /links/42?draft=1", is recorded
// in usage history, or "" if the route is blank or invalid. The patterns of the setting "endpoints" come
// before those of the subject's plan; [route.Endpoint] has the details. It takes no lock.
//
// The name may share memory with a short route, which must therefore not be a slice of a larger or
// reused buffer. The handlers of checks give each route its own string.
func (c *Catalog) Endpoint(subject Subject, routeText string) string {
	return route.Endpoint(routeText, c.endpoints.Load(), subject.plan.endpoints)
}
