-- The route patterns that name endpoints in usage history. The first release ignores both columns.
-- A catalog reads the list only when its revision is newer than the catalog's own.
ALTER TABLE settings
    ADD endpoints          text[] NOT NULL DEFAULT '{}',
    ADD endpoints_revision bigint NOT NULL DEFAULT 0;
