-- +goose Up
-- The last charge that each runner made for each avatar, so that making it again changes nothing.
CREATE TABLE charges (
    runner text NOT NULL,
    avatar text NOT NULL REFERENCES avatars,
    id     text NOT NULL,
    made   timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (runner, avatar)
);
