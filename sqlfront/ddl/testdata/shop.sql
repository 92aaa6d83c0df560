CREATE DATABASE cellar_shop VERSIONS 2 EXPIRE ROWS AFTER '400d';
USE cellar_shop;
SET time_zone = '+02:00';

CREATE TABLE users (
  id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
  email VARCHAR(50) NOT NULL UNIQUE COMMENT 'it''s */ theirs',
  score INT DEFAULT 0 CHECK (score >= 0),
  color VARCHAR(9) AS (attrs ->> '$.color') STORED,
  KEY by_color (color DESC) GLOBAL SYNC
) AUTO_INCREMENT = 40
FAMILY stats (score) VERSIONS 10 MIN_VERSIONS 1 TTL '30d'
FAMILY attrs DYNAMIC VERSIONS 3
EXPIRE ROWS NONE
PARTITION BY KEY (id) PARTITIONS 4;

CREATE TABLE `an order` (
  user BIGINT UNSIGNED, n INT, until DATETIME,
  PRIMARY KEY (user, n),
  FOREIGN KEY (user) REFERENCES users (id) ON DELETE CASCADE
) FAMILY default VERSIONS 1 EXPIRE ROWS AT until;

CREATE TABLE kinds (
  a DECIMAL(20,4), b DOUBLE, c FLOAT, d BIT(9), e VARBINARY(9), f BLOB, g TEXT, h VARCHAR(9) CHARSET latin1, i ENUM('x','y'), j SET('p','q'),
  k DATE, l TIME(3), m DATETIME(6), n TIMESTAMP DEFAULT '2024-06-01 12:00:00', o YEAR, p JSON, q BOOL
);

INSERT INTO users (email, score, attrs) VALUES ('a@example.org', 5, '{"color": "red", "sizes": [1, 2.5, null], "é\\"": {}}'), ('b@example.org', NULL, NULL);
INSERT INTO users__cells (id, _family, _qualifier, _bytes) VALUES (41, 'attrs', 'raw', x'00ff80');
INSERT INTO `an order` VALUES (40, 1, '2999-01-01'), (41, 1, NULL);
INSERT INTO kinds VALUES
  (-1234567890123456.7891, 0.1e-200, 1.5, b'100000001', x'00ff275c', x'0d0a1a', 'line\nquote''\\ 😀', 'é', 'y', 'p,q',
   '1962-02-18', '-838:59:58.5', '2024-01-02 03:04:05.000006', '2024-06-01 12:00:00', 2001, '[1, "two", {"3": null}]', TRUE),
  (NULL, NULL, NULL, NULL, '', '', '', '', NULL, '', NULL, NULL, NULL, NULL, NULL, 'null', NULL);

CREATE VIEW scores AS SELECT * FROM users WHERE score > 0;
CREATE VIEW best (email) AS SELECT MAX(email) FROM scores;
CREATE TRIGGER lowered BEFORE INSERT ON users FOR EACH ROW SET NEW.email = LOWER(NEW.email);
DELIMITER //
CREATE PROCEDURE total(IN least INT) BEGIN SELECT COUNT(*) FROM users WHERE score >= least; END//
