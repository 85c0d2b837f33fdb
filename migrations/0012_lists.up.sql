-- What was done, in the words that the audit log shows, and further words that find
-- it. Version 0.1.0 leaves both null, and a newer instance fills them in.
ALTER TABLE audit
    ADD summary  text,
    ADD keywords text;
CREATE INDEX ON audit (id) WHERE summary IS NULL;

-- Both tell of the fields, so they go when those are erased. This is a trigger because
-- an instance that does not know them may erase the entry.
CREATE FUNCTION erase_audit_summary() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.summary = NULL;
    NEW.keywords = NULL;
    RETURN NEW;
END $$;

CREATE TRIGGER erase_audit_summary BEFORE UPDATE OF fields ON audit
    FOR EACH ROW EXECUTE FUNCTION erase_audit_summary();

-- The plan that the account was on when it asked. Version 0.1.0 leaves it null.
ALTER TABLE requests ADD from_plan text;

-- Over the seconds before the heartbeat. Version 0.1.0 leaves it null.
ALTER TABLE instances ADD checks_per_second double precision;

-- Finds a webhook's latest attempt. The times are whole seconds in UTC, so they sort as text.
CREATE INDEX ON deliveries (webhook_id, (attempts -> -1 ->> 'at') COLLATE "C", event_id) WHERE attempts <> '[]';
