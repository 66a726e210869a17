\ir ../../27_dependencies.sql
