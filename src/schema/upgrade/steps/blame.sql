\ir ../../25_blame.sql
