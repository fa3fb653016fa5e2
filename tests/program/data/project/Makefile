CC = gcc

app: app.o libwork.so
	$(CC) -s -o $@ app.o -L. -lwork -Wl,-rpath,.

libwork.so: lib/work.c
	cd lib && $(CC) -O2 -fPIC -shared -o ../$@ work.c
