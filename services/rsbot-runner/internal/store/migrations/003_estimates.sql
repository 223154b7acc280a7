-- +goose Up
-- estimated is the part of cost that the provider did not report. unanswered is what requests
-- that got no answer may have cost. It is not part of cost, so it does not count against a budget.
ALTER TABLE spend ADD estimated bigint NOT NULL DEFAULT 0, ADD unanswered bigint NOT NULL DEFAULT 0;
