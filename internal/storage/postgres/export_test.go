package postgres

var MigrateUp = migrateUp
