package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

func (q Queries) exec(ctx context.Context, sql string, args ...any) error {
	_, err := q.conn.Exec(ctx, sql, args...)
	return err
}

func collect[T any](ctx context.Context, q Queries, scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	rows, _ := q.conn.Query(ctx, sql, args...) // CollectRows reports the error
	return pgx.CollectRows(rows, scan)
}

// queryValue runs a query that returns a single value.
func queryValue[T any](ctx context.Context, q Queries, sql string, args ...any) (value T, err error) {
	err = q.conn.QueryRow(ctx, sql, args...).Scan(&value)
	return value, err
}

// scanInto returns a scanner that stores a row's columns in the targets that fields lists.
func scanInto[T any](fields func(*T) []any) pgx.RowToFunc[T] {
	return func(row pgx.CollectableRow) (value T, err error) {
		err = row.Scan(fields(&value)...)
		return value, err
	}
}

// firstOrNotFound returns the row that a lookup by name found, or a not-found error.
func firstOrNotFound[T any](found []T, err error, kind model.Kind, name string) (row T, _ error) {
	switch {
	case err != nil:
		return row, err
	case len(found) == 0:
		return row, model.NotFound(kind, name)
	}
	return found[0], nil
}

// collectByAccount runs a query and groups its rows by account. The first column is the account's id, and the other
// columns fill an item's fields.
func collectByAccount[List ~[]Item, Item any](ctx context.Context, q Queries, fields func(*Item) []any, sql string, args ...any) (map[int64]List, error) {
	lists := map[int64]List{}
	_, err := collect(ctx, q, func(row pgx.CollectableRow) (accountID int64, err error) {
		var item Item
		err = row.Scan(append([]any{&accountID}, fields(&item)...)...)
		lists[accountID] = append(lists[accountID], item)
		return accountID, err
	}, sql, args...)
	return lists, err
}
