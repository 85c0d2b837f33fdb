-- A plan that is deleted and made again repeats its version numbers, but no id.
ALTER TABLE plan_versions
    ADD id      bigint GENERATED ALWAYS AS IDENTITY,
    ADD tallied boolean NOT NULL DEFAULT false; -- it was saved by a release that writes shadow_tallies

-- The allowed checks of plans with shadow rules, by the minute, the hour and the UTC day.
CREATE TABLE shadow_tallies (
    account_id bigint      NOT NULL, -- 0 for a plan's subjects without an account
    grain      interval    NOT NULL,
    start      timestamptz NOT NULL,
    version_id bigint      NOT NULL, -- the plan version that decided them
    refused_by bigint      NOT NULL, -- bit i is set if that version's rule i would have refused them
    requests   bigint      NOT NULL,
    PRIMARY KEY (account_id, grain, start, version_id, refused_by)
) WITH (fillfactor = 80);
CREATE INDEX ON shadow_tallies (version_id, grain, start) WHERE refused_by <> 0;

-- An instance that does not know the table may delete the account.
CREATE FUNCTION erase_shadow_tallies() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM shadow_tallies WHERE account_id IN (SELECT id FROM deleted);
    RETURN NULL;
END $$;

CREATE TRIGGER erase_shadow_tallies AFTER DELETE ON accounts
    REFERENCING OLD TABLE AS deleted FOR EACH STATEMENT EXECUTE FUNCTION erase_shadow_tallies();

-- The first release knows only shadow_refusals, so later ones write to both tables.
ALTER TABLE shadow_refusals
    ADD tallied bigint NOT NULL DEFAULT 0; -- how many of the requests shadow_tallies has too

ALTER TABLE refusals
    ADD details jsonb; -- the limit as it was, and what the check asked for; the first release leaves it null
CREATE INDEX ON refusals (account_id, at);
