-- Signs reservations, so that any instance can tell one from a forgery. The two
-- UUIDs bring 244 bits from Postgres's strong random source.
ALTER TABLE installation
    ADD reservation_secret bytea NOT NULL DEFAULT uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid());
